channels:
  - conda-forge
dependencies:
  - mg5amcnlo =3.5.7
  - python =3.11
  # MadGraph 3.5 crashes when built with gfortran 16.
  - gfortran =14
  - gxx =14
  - libgfortran5 =14
