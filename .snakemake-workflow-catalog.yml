usage:
  mandatory-flags:
    desc: >-
      Install the package of this repository beside Snakemake, since the rules import it while
      the run is planned. Conda is needed only to simulate events.
    flags: "--rerun-incomplete"
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
