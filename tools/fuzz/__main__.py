from tools.fuzz import main

main()
