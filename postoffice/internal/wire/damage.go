package wire

// DamageHeader, in an answer to a caller that has logged in, lists the damaged journals that the office answers from: mail, ledger.
const DamageHeader = "Saipost-Damaged"
