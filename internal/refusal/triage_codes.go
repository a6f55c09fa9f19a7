package refusal

import "net/http"

const (
	rewriteBatch = "Have the batch written again from its records; spec/triage.md has the layout."
	splitBatch   = "Split the records over several batches."
)

// Refusals of a triage dictionary and of an interest.
var (
	UnsupportedFrameVersion   = define("UNSUPPORTED_FRAME_VERSION", http.StatusUnprocessableEntity, "Use frame version 4, or 3 for older batches.")
	DictionaryMissing         = define("DICTIONARY_MISSING", http.StatusNotFound, "Give the path of a dictionary file, or use the built-in one, saipost-1.")
	DictionaryOversize        = define("DICTIONARY_OVERSIZE", http.StatusRequestEntityTooLarge, "Check that this is the dictionary's file, and keep only the atoms that claims use.")
	DictionaryMalformed       = define("DICTIONARY_MALFORMED", http.StatusUnprocessableEntity, `Write it as {"version": "team-1", "atoms": {"CACHE_MISS": {"wire": "MISS", "render": "the cache missed"}}}.`)
	DictionaryVersionMismatch = define("DICTIONARY_VERSION_MISMATCH", http.StatusUnprocessableEntity, "Load the file of the version that you asked for.")
	DictionaryAmbiguous       = define("DICTIONARY_AMBIGUOUS", http.StatusUnprocessableEntity, "List each atom once, with a wire token of its own.")
	UnknownAtom               = define("UNKNOWN_ATOM", http.StatusBadRequest, "Name an atom of the dictionary in use, or load a dictionary that has this one.")
	BadInterest               = define("BAD_INTEREST", http.StatusBadRequest, "An interest lists atoms, subjects of one word each, and ids of records; spec/triage.md has its limits.")
)

// Refusals of a batch of triage frames, in the order that they are checked.
var (
	BadBatch                = define("BAD_BATCH", http.StatusUnprocessableEntity, rewriteBatch)
	ProfileNotAccepted      = define("PROFILE_NOT_ACCEPTED", http.StatusUnprocessableEntity, "Load the writer's dictionary file unchanged. Any other bytes, even a byte order mark or CRLF line ends, make another profile.")
	BatchOversize           = define("BATCH_OVERSIZE", http.StatusRequestEntityTooLarge, splitBatch)
	BadProfileID            = define("BAD_PROFILE_ID", http.StatusUnprocessableEntity, rewriteBatch)
	ProfileMismatch         = define("PROFILE_MISMATCH", http.StatusUnprocessableEntity, "Read the batch with the writer's dictionary file. Any other bytes, even a byte order mark or CRLF line ends, make another profile.")
	BatchTooManyFrames      = define("BATCH_TOO_MANY_FRAMES", http.StatusRequestEntityTooLarge, splitBatch)
	BatchTooManyDefinitions = define("BATCH_TOO_MANY_DEFINITIONS", http.StatusRequestEntityTooLarge, splitBatch)
	BatchLineOversize       = define("BATCH_LINE_OVERSIZE", http.StatusRequestEntityTooLarge, "Leave that record out of the batch, and send it whole.")
	BadAliasDef             = define("BAD_ALIAS_DEF", http.StatusUnprocessableEntity, rewriteBatch)
	DuplicateAlias          = define("DUPLICATE_ALIAS", http.StatusUnprocessableEntity, rewriteBatch)
	BadFrame                = define("BAD_FRAME", http.StatusUnprocessableEntity, rewriteBatch)
	NonCanonicalEncoding    = define("NON_CANONICAL_ENCODING", http.StatusUnprocessableEntity, "A frame carries each atom as its wire token. "+rewriteBatch)
)
