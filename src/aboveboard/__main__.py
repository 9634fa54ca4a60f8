from aboveboard.cli import main

main()
