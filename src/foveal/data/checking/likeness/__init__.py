"""Finding copies that differ as files: `search` proposes pairs, and `pictures` or `meshes` judges them."""
