"""The papers' architectures, RT3D and MsMHA-VTN. Every module here but `inputs` needs torch."""
