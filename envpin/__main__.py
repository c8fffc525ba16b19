from envpin.cli import main

main()
