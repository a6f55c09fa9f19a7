package wire

// ProgressHeader in a request asks for interim answers of status 102. In those it holds a progress.Step as JSON.
const ProgressHeader = "Saipost-Progress"
