// Who is signed in, and whose view they have chosen. It lasts as long as the tab.

const STORED_AS = "memoranda.session";
export const SUBJECT_FIELDS = { userId: "User", agentId: "Agent", applicationId: "Application" };

export const session = JSON.parse(sessionStorage.getItem(STORED_AS)) ?? {};

export function remember(changes) {
  sessionStorage.setItem(STORED_AS, JSON.stringify(Object.assign(session, changes)));
}

export function signOut(notice) {
  sessionStorage.setItem(STORED_AS, JSON.stringify({ notice }));
  // A reload drops whatever the pages still hold.
  location.reload();
}

export const workspaceScope = () => ({ workspaceId: session.workspaceId });
export const subjectScope = () => ({ ...workspaceScope(), ...session.subject });
export const hasSubject = () => Object.values(session.subject).some(Boolean);

/** A curator who acts for nobody lists the whole workspace. */
export const reachesAll = () => session.curator && !hasSubject();
export const listingScope = () => ({ ...subjectScope(), scope: reachesAll() ? "all" : undefined });

export function viewAs(owner) {
  remember({
    subject: Object.fromEntries(Object.keys(SUBJECT_FIELDS).map((name) => [name, owner[name] ?? undefined])),
  });
  dispatchEvent(new Event("scopechange"));
}
