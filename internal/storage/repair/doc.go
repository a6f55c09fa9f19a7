// Package repair makes a sound journal out of a damaged one, and keeps what that replaces.
//
// Start at [Salvage]. It reads what is left with [ReadStretches], notes each [Finding], and fills a [Draft], which
// knows what the events mean. To repair, the journal's owner writes the draft with [Stage], sets the old bytes aside
// in a [Folder], and calls [Install]. After a crash that is done or not begun. spec/storage.md says what is saved.
//
// Each of these words has one meaning, here and in all of storage:
//
//   - corrupt: said of bytes that fail their checksum or digest.
//   - damage: anything stored that is corrupt or missing.
//   - check: read everything, and name the damage.
//   - recover: on opening, finish or take out the commit that a crash interrupted. That is no damage.
//   - rebuild: make an index again from its sound log. That loses nothing.
//   - salvage: make a sound history from what is left of a damaged journal, and change no stored file.
//   - correct: put right one corrupt byte of a line, exactly, from its checksum.
//   - snapshot: what an index holds at one moment. A salvage takes from it the events that it covers.
//   - repair: store a salvage in place of the damaged journal.
//   - set aside: keep a copy of bytes that are taken out of use.
//   - compact: move the live bodies out of a bag, to free the space between them.
package repair
