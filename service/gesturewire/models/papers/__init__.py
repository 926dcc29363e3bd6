"""RT3D and MsMHA-VTN. Everything here but `inputs` needs torch."""
