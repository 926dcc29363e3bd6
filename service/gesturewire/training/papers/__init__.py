"""Training RT3D and MsMHA-VTN on labelled video."""
