"""Certificates in the form of cert-manager's Secrets."""

import trustme


class Authority:
    def __init__(self):
        self._authority = trustme.CA()
        self.pem = self._authority.cert_pem.bytes().decode()

    def issue(self, *names):
        leaf = self._authority.issue_cert(*names)
        return {
            "ca.crt": self.pem,
            "tls.crt": leaf.cert_chain_pems[0].bytes().decode(),
            "tls.key": leaf.private_key_pem.bytes().decode(),
        }
