package refusal

// Refusals of a document's name, of its text and of a patch to it.
var (
	UnknownPatchOp  = gate("UNKNOWN_PATCH_OP", "The operations are full, append, insert_after, replace_section, delete_section and replace_text.")
	BadPatch        = gate("BAD_PATCH", "`saipost doc patch --help` says what each operation takes.")
	MarkerNotFound  = gate("MARKER_NOT_FOUND", "Copy it from the current text, which `saipost doc get` prints. Case and spaces count.")
	MarkerAmbiguous = gate("MARKER_AMBIGUOUS", "Include enough of the text around it to leave one match.")
	BadDocumentName = gate("BAD_DOCUMENT_NAME", "Name a document by a relative path, such as AGENTS.md or skills/ci/SKILL.md.")
	BadText         = gate("BAD_TEXT", "A document is UTF-8 text of at most 1 MiB.")
)
