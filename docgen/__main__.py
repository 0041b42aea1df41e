"""Write the generated pages."""

from docgen import PAGES

for path, generate in PAGES.items():
    path.write_text(generate())
