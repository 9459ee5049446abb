from illocute.cli import run

run()
