from memoranda_cli.main import main

main(prog_name="memoranda")
