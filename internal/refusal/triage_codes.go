package refusal

import "net/http"

// Refusals of a triage dictionary and of an interest.
var (
	UnsupportedFrameVersion   = define("UNSUPPORTED_FRAME_VERSION", http.StatusUnprocessableEntity, "Use frame version 4, or the older 3.")
	DictionaryMissing         = define("DICTIONARY_MISSING", http.StatusNotFound, "Give the path of a dictionary file, or use the built-in one, saipost-1.")
	DictionaryOversize        = define("DICTIONARY_OVERSIZE", http.StatusRequestEntityTooLarge, "Check that this is the dictionary's file, and keep only the atoms that claims use.")
	DictionaryMalformed       = define("DICTIONARY_MALFORMED", http.StatusUnprocessableEntity, `Write it as {"version": "team-1", "atoms": {"CACHE_MISS": {"wire": "MISS", "render": "the cache missed"}}}.`)
	DictionaryVersionMismatch = define("DICTIONARY_VERSION_MISMATCH", http.StatusUnprocessableEntity, "Load the file of the version that you asked for.")
	DictionaryAmbiguous       = define("DICTIONARY_AMBIGUOUS", http.StatusUnprocessableEntity, "List each atom once, with a wire token of its own.")
	UnknownAtom               = define("UNKNOWN_ATOM", http.StatusBadRequest, "Name an atom of the dictionary in use, or load a dictionary that has this one.")
	BadInterest               = define("BAD_INTEREST", http.StatusBadRequest, "An interest lists atoms, subjects of one word each, and ids of records; spec/triage.md has its limits.")
)

// Refusals of triage frames.
var (
	BatchTooManyFrames   = define("BATCH_TOO_MANY_FRAMES", http.StatusRequestEntityTooLarge, "Triage the mail a page at a time.")
	BadFrame             = define("BAD_FRAME", http.StatusUnprocessableEntity, "Have the frame written again from its record; spec/triage.md has the layout.")
	NonCanonicalEncoding = define("NON_CANONICAL_ENCODING", http.StatusUnprocessableEntity, "A frame carries each atom as its wire token.")
)
