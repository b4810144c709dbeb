"""Run the derivations, and write each paper's audit page in docs/ as Markdown and LaTeX."""

import argparse

from . import audit

parser = argparse.ArgumentParser("python -m derivations", description=__doc__)
parser.add_argument("paper", nargs="?", choices=audit.papers(), help="only this paper")
parser.add_argument("script", nargs="?", help="print this one derivation, and write nothing")
chosen = parser.parse_args()

for folder in [chosen.paper] if chosen.paper else audit.papers():
    page = audit.run(folder, chosen.script)
    if chosen.script:
        print(page.body.markdown())
    else:
        for path in audit.write(page):
            print("wrote", path.relative_to(audit.DOCS.parent))
