package refusal

import "net/http"

const (
	rewriteRecord = "Write it again with `saipost record new`; spec/record.md has the layout."
	rungRule      = "Use a rung from U0, the weakest, to U4."
)

func badRecord(code Code, hint string) Code {
	return define(code, http.StatusUnprocessableEntity, hint)
}

// Refusals of the SAIL1 record, in the order that they are checked.
// A record also meets some of the envelope's codes, with hints of its own.
var (
	RecordOversize            = define("RECORD_OVERSIZE", http.StatusRequestEntityTooLarge, "Keep the claim short, and cite long material as evidence by its hash.")
	LoneCR                    = badRecord("LONE_CR", "End each line with LF or CRLF, and keep carriage returns out of values.")
	BadMarker                 = badRecord("BAD_MARKER", "A record starts with the line SAIL1, exactly. `saipost record new` makes one from a claim.")
	BlankLine                 = badRecord("BLANK_LINE", "Remove the empty line. A record has none, even at its end.")
	BadKey                    = badRecord("BAD_KEY", rewriteRecord)
	FieldRemoved              = badRecord("FIELD_REMOVED", "Cite evidence of the source's interest in INTEREST_REF instead.")
	FieldReserved             = badRecord("FIELD_RESERVED", "Leave it out, and say how sure you are with the rung in STATUS.")
	EmptyValue                = badRecord("EMPTY_VALUE", "Give the field a value, or leave its line out.")
	ValueWhitespace           = badRecord("VALUE_WHITESPACE", "Remove the space around the value. None follows the colon.")
	ValueControlChar          = badRecord("VALUE_CONTROL_CHAR", "Write the value on one line, without tabs or other control characters.")
	BadID                     = badRecord("BAD_ID", rewriteRecord)
	KindDeferred              = badRecord("KIND_DEFERRED", "Use F, O, H, G or V. Decisions go to the ledger through `saipost decision`.")
	BadSrc                    = badRecord("BAD_SRC", "Start the source with HUMAN, FS, NET, TEST, LOG, GIT, AGENT, PROTO or UNKNOWN, as in TEST:unit.")
	ObservationChannelMissing = badRecord("OBSERVATION_CHANNEL_MISSING", "Say where it was seen after the class, as in LOG:worker.log.")
	FieldForbiddenForKind     = badRecord("FIELD_FORBIDDEN_FOR_KIND", "Leave the field out, or choose a kind that has it; spec/record.md has the table.")
	BadType                   = badRecord("BAD_TYPE", "Use OBS (observed), MEM (remembered) or INT (interpreted). An observation is always OBS.")
	BadSubj                   = badRecord("BAD_SUBJ", "Use one word as the subject, such as queue or retry-policy.")
	LedgerVerdictInRecord     = badRecord("LEDGER_VERDICT_IN_RECORD", rungRule)
	BadStatus                 = badRecord("BAD_STATUS", rungRule)
	RungAboveKindCeiling      = badRecord("RUNG_ABOVE_KIND_CEILING", "Use U3 or lower. Once it is established, record it as a fact.")
	RungWithoutEvidence       = badRecord("RUNG_WITHOUT_EVIDENCE", "Cite evidence, or use U0 or U1.")
	DuplicateRef              = badRecord("DUPLICATE_REF", "List each hash once. Repeating one adds no strength.")
	BadGrade                  = badRecord("BAD_GRADE", "Use HIGH, MED or LOW.")
	BadUTC                    = badRecord("BAD_UTC", "Write the time in UTC to the second, as in 2026-01-31T09:30:00Z.")
	IDMismatch                = badRecord("ID_MISMATCH", "The record changed after it was written. Get the original, or make a new one with `saipost record new`.")
)

// Refusals of a triage dictionary, of an interest and of a sift.
var (
	UnsupportedFrameVersion   = define("UNSUPPORTED_FRAME_VERSION", http.StatusUnprocessableEntity, "Use frame version 4, or the older 3.")
	DictionaryMissing         = define("DICTIONARY_MISSING", http.StatusNotFound, "Give the path of a dictionary file, or use the built-in one, saipost-1.")
	DictionaryOversize        = define("DICTIONARY_OVERSIZE", http.StatusRequestEntityTooLarge, "Check that this is the dictionary's file, and keep only the atoms that claims use.")
	DictionaryMalformed       = define("DICTIONARY_MALFORMED", http.StatusUnprocessableEntity, `Write it as {"version": "team-1", "atoms": {"CACHE_MISS": {"wire": "MISS", "render": "the cache missed"}}}.`)
	DictionaryVersionMismatch = define("DICTIONARY_VERSION_MISMATCH", http.StatusUnprocessableEntity, "Load the file of the version that you asked for.")
	DictionaryAmbiguous       = define("DICTIONARY_AMBIGUOUS", http.StatusUnprocessableEntity, "List each atom once, with a wire token of its own.")
	UnknownAtom               = define("UNKNOWN_ATOM", http.StatusBadRequest, "Name an atom of the dictionary in use, or load a dictionary that has this one.")
	BadInterest               = define("BAD_INTEREST", http.StatusBadRequest, "An interest lists atoms, subjects of one word each, and ids of records; spec/triage.md has its limits.")
	BatchTooManyFrames        = define("BATCH_TOO_MANY_FRAMES", http.StatusRequestEntityTooLarge, "Triage the mail a page at a time.")
)
