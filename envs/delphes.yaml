channels:
  - conda-forge
dependencies:
  - delphes =3.5.1
  - pythia8 =8.312
