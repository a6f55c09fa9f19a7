package keys

// UnlessAsking calls draw, unless AskAtTerminal has a prompt on the screen that it would write over.
func UnlessAsking(draw func()) {
	if terminalTurn.TryLock() {
		defer terminalTurn.Unlock()
		draw()
	}
}
