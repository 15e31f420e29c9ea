from lablda_flows.cli import command

if __name__ == "__main__":
    command()
