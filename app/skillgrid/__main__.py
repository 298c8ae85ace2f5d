from skillgrid.cli.main import app

app(prog_name="skillgrid")
