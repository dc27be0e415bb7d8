from sorf.cli import main

main()
