package secrets

import "bytes"

var (
	tokenChar     = setOf(alphanumerics + "_-")
	dottedChar    = setOf(alphanumerics + "_-.")
	bearerChar    = setOf(alphanumerics + "_-.~+/=")
	authorityChar = setOf(alphanumerics + "_-.~%!$&()*+;=:@{}<>[]^")
	labelChar     = setOf(upperCase + decimal + " ")
	pemBreak      = setOf(" \t\r\n\\")
)

// vendors lists the tokens that announce themselves. A token is its stem, one
// of the endings, and a body of at least so many bytes. Sharing stems keeps the passes few.
var vendors = []struct {
	category, stem string
	endings        []string
	body           *set
	least, whole   int // a body that is shorter than whole may have been cut
}{
	{"sk-key", "sk-", []string{""}, tokenChar, 20, 32},
	{"stripe-key", "k_live_", []string{""}, alphanumeric, 20, 24},
	{"github-token", "gh", []string{"p_", "o_", "u_", "s_", "r_"}, alphanumeric, 20, 36},
	{"github-token", "github_pat_", []string{""}, tokenChar, 20, 36},
	{"gitlab-token", "gl", []string{"pat-", "dt-", "rt-", "ptt-", "cbt-", "oas-"}, dottedChar, 20, 20},
	{"slack-token", "xox", []string{"a-", "b-", "c-", "e-", "o-", "p-", "r-", "s-"}, tokenChar, 10, 32},
	{"slack-token", "xapp-", []string{""}, tokenChar, 20, 32},
	{"aws-key", "AKIA", []string{""}, setOf(upperCase + decimal), 16, 16},
	{"aws-key", "ASIA", []string{""}, setOf(upperCase + decimal), 16, 16},
	{"google-key", "AIza", []string{""}, tokenChar, 30, 35},
	{"google-key", "GOCSPX-", []string{""}, tokenChar, 20, 28},
	{"google-key", "ya29.", []string{""}, dottedChar, 20, 28},
}

func findVendorTokens(text []byte, found report) {
	for _, v := range vendors {
		end := 0
		for at := range occurrences(text, v.stem) {
			start, body := at, at+len(v.stem)
			if v.category == "stripe-key" && at > 0 {
				start-- // its first letter varies
			}
			if start < end || !startsWord(text, start) || !hasPrefix(text[body:], v.endings...) {
				continue
			}
			for _, ending := range v.endings {
				if hasPrefix(text[body:], ending) {
					body += len(ending)
					break
				}
			}
			end = v.body.skip(text, body)
			token := bytes.TrimRight(text[body:end], ".")
			cut := isCut(token, text[body+len(token):], v.whole)
			if len(token) >= v.least && !alphanumeric.at(text, end) && looksIssued(token) && !cut {
				found(v.category, start, body+len(token))
			}
		}
	}
}

// looksIssued tells a token from hyphenated words, and from a stand-in for one.
func looksIssued(token []byte) bool {
	random := alphanumeric.hasRun(token, 16) || digit.hasRun(token, 4) || digit.some(token) &&
		alphanumeric.hasRun(token, 10)
	judged := token[:min(len(token), mostJudged)]
	// Types of SSH key start with sk- too.
	named := isPhrase(judged) || isSample(judged) || hasPrefix(judged, "ssh-", "ecdsa-")
	return (random || mixesCasesAndDigits(token)) && !isMasked(token) && !named
}

func findBearers(text []byte, found report) {
	for _, tail := range []string{"earer", "EARER"} {
		for at := range occurrences(text, tail) {
			if at == 0 || text[at-1]|0x20 != 'b' || !startsWord(text, at-1) || !blank.at(text, at+len(tail)) {
				continue
			}
			start := blank.skip(text, at+len(tail))
			token := bytes.TrimRight(text[start:bearerChar.skip(text, start)], ".")
			if len(token) >= 20 && looksIssued(token) && !isCut(token, text[start+len(token):], leastWhole) {
				found("bearer-token", start, start+len(token))
			}
		}
	}
}

func findURLPasswords(text []byte, found report) {
	for at := range occurrences(text, "://") {
		start := at + len("://")
		authority := text[start:authorityChar.skip(text, start)]
		user, password, _ := bytes.Cut(authority[:max(0, bytes.LastIndexByte(authority, '@'))], []byte(":"))
		// One that repeats its user's name, or has three characters, keeps nobody out.
		if len(password) > 3 && !bytes.Equal(password, user) &&
			!isPlaceholder(password[:min(len(password), mostJudged)]) {
			start += len(user) + 1
			found("url-password", start, start+len(password))
		}
	}
}

// findPrivateKeys wants key text after the BEGIN line, which prose may mention alone.
func findPrivateKeys(text []byte, found report) {
	const dashes, begin = "-----", "-----BEGIN "
	for start := range occurrences(text, begin) {
		body := labelChar.skip(text, start+len(begin))
		if !bytes.Contains(text[start:body], []byte("PRIVATE KEY")) || !hasPrefix(text[body:], dashes) {
			continue
		}
		body += len(dashes)
		inside, rest, _ := bytes.Cut(text[body:], []byte(dashes))
		end := body + keyTextLength(inside)
		if hasPrefix(rest, "END ") && (base64Char.hasRun(inside, 16) || isOneRun(bytes.TrimSpace(inside))) {
			end = labelChar.skip(text, body+len(inside)+len(dashes))
			if hasPrefix(text[end:], dashes) {
				end += len(dashes)
			}
		}
		if end > body {
			found("private-key", start, end)
		}
	}
}

func isOneRun(text []byte) bool { return len(text) > 0 && base64Char.all(text) && !isPlaceholder(text) }

// keyTextLength measures the lines of base64 in a block that was cut off before its END.
func keyTextLength(text []byte) (length int) {
	for {
		start := pemBreak.skip(text, length)
		end := base64Char.skip(text, start)
		escapedBreak := end == start+1 && start > 0 && text[start-1] == '\\' && pemBreak.at(text, end)
		if escapedBreak {
			start = pemBreak.skip(text, end)
			end = base64Char.skip(text, start)
		}
		if end-start < 16 {
			return length
		}
		length = end
	}
}
