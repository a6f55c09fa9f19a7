package wire

// DamageHeader lists, to a caller that has logged in, the damaged journals that the office answers from: mail, ledger.
const DamageHeader = "Saipost-Damaged"
