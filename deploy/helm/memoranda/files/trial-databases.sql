-- Two databases with an owner each, so that neither password opens the other.
\getenv main_password MAIN_PASSWORD
\getenv ledger_password LEDGER_PASSWORD
create role trial_main login password :'main_password';
create role trial_ledger login password :'ledger_password';
create database trial_main owner trial_main;
create database trial_ledger owner trial_ledger;
revoke all on database trial_main, trial_ledger from public;
