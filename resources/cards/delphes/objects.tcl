# Follows the stock CMS card. Runs only the modules that jets, leptons and MET depend on.
set ExecutionPath {
  ParticlePropagator
  ChargedHadronTrackingEfficiency ElectronTrackingEfficiency MuonTrackingEfficiency
  ChargedHadronMomentumSmearing ElectronMomentumSmearing MuonMomentumSmearing
  TrackMerger ECal HCal EFlowMerger EFlowFilter
  PhotonEfficiency PhotonIsolation
  ElectronFilter ElectronEfficiency ElectronIsolation
  MuonEfficiency MuonIsolation
  MissingET FastJetFinder JetEnergyScale TauTagging UniqueObjectFinder
  HardBosons TreeWriter
}

# The two W bosons of the hard process, for their mass.
module PdgCodeFilter HardBosons {
  set InputArray Delphes/allParticles
  set OutputArray bosons
  set Invert true
  set RequireStatus true
  set Status 22
  add PdgCode {24}
  add PdgCode {-24}
}

module TreeWriter TreeWriter {
  set Branch {}
  add Branch HardBosons/bosons Particle GenParticle
  add Branch UniqueObjectFinder/jets Jet Jet
  add Branch UniqueObjectFinder/electrons Electron Electron
  add Branch UniqueObjectFinder/muons Muon Muon
  add Branch MissingET/momentum MissingET MissingET
}
