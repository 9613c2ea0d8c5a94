"""The page's markup, styles and script. Being a package puts them in the wheel."""
