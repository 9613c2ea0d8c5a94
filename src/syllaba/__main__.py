from syllaba.cli import main

main()
