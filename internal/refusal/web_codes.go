package refusal

import "net/http"

// UnknownPage is the reading room's refusal of an address.
var UnknownPage = define("UNKNOWN_PAGE", http.StatusNotFound, "Choose a page from the menu.")
