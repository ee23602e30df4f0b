from goodie.cli.main import main

main(prog_name="goodie")
