"""`--auto`: the data and the machine choose the recipe. Each stage is an ordinary run."""
