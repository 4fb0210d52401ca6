from otherhand.cli.app import main

main()
