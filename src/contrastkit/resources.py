"""Where the workflow and the templates are: inside an installed package, or in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
TEMPLATES = ROOT / "templates"
