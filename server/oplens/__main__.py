from oplens.cli.main import run

run()
