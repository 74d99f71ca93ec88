package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"roundtable/adapters/markdown"
)

const (
	prompt = "> "

	enableBracketedPaste, disableBracketedPaste = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd                        = "\x1b[200~", "\x1b[201~"
	// pastedNewline replaces a pasted newline, which the line editor would treat as Enter.
	pastedNewline = "\u2028"
	// probeKey is unbound in the line editor, so it triggers the callback that reports the current line.
	probeKey = '\x00'
)

// inputLine is the line being edited, split at the cursor.
type inputLine struct{ before, after string }

// ReadLines calls handle for each entered line, until Ctrl-D, Ctrl-C or ctx is done. Pasted newlines do not end a line. If the
// terminal is not interactive, it shows no prompt.
//
// Call it only once: a blocked read cannot be interrupted and may continue after it returns.
func (t *Terminal) ReadLines(ctx context.Context, handle func(line string)) error {
	keys, keyWriter := io.Pipe()
	defer keys.Close()
	defer context.AfterFunc(ctx, func() { keys.Close() })()

	var readLine func() (string, error)
	if t.IsInteractive() {
		restore, err := t.openPrompt()
		if err != nil {
			return err
		}
		defer restore()
		go func() { keyWriter.CloseWithError(copyKeys(keyWriter, bufio.NewReader(t.in))) }()
		readLine = t.newLineReader(keys)
	} else {
		go func() {
			_, err := io.Copy(keyWriter, t.in)
			keyWriter.CloseWithError(err)
		}()
		lines := bufio.NewReader(keys)
		readLine = func() (string, error) { return lines.ReadString('\n') }
	}

	for {
		line, err := readLine()
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("reading the terminal: %w", err)
		}
		if line = strings.TrimSpace(line); line != "" {
			handle(line)
		}
		if err != nil {
			return nil
		}
	}
}

// openPrompt puts the terminal in raw mode and shows the prompt.
func (t *Terminal) openPrompt() (restore func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state, err := term.MakeRaw(t.inFD)
	if err != nil {
		return nil, fmt.Errorf("preparing the terminal: %w", err)
	}
	t.currentInput = &inputLine{}
	_ = t.writeOutput(enableBracketedPaste)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		// Both calls fail only if the terminal is closed.
		_ = term.Restore(t.inFD, state)
		t.currentInput, t.activeTurns = nil, nil
		_ = t.writeOutput(disableBracketedPaste)
	}, nil
}

// newLineReader returns a function that reads one edited line from keys. x/term handles editing and history but not rendering,
// because it assumes that every character is one column wide.
func (t *Terminal) newLineReader(keys io.Reader) func() (string, error) {
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, io.Discard}, "")
	editor.AutoCompleteCallback = func(line string, pos int, key rune) (string, int, bool) {
		if key == probeKey {
			t.showInput(inputLine{line[:pos], line[pos:]}, "")
		}
		return "", 0, false
	}
	return func() (string, error) {
		line, err := editor.ReadLine()
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			return "", err
		}
		if line = strings.ReplaceAll(line, pastedNewline, "\n"); strings.TrimSpace(line) != "" {
			t.showInput(inputLine{}, t.applyStyle(styleBold, prompt)+markdown.StripControlChars(line)+"\n\n")
		}
		return line, nil
	}
}

func (t *Terminal) showInput(current inputLine, entered string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.currentInput = &current
	_ = t.writeOutput(entered)
}

var whitespaceReplacer = strings.NewReplacer(pastedNewline, "↵", "\t", " ")

// renderPromptRow renders the input on one row, scrolled to keep the cursor visible, and positions the cursor.
func (t *Terminal) renderPromptRow(width int) string {
	width -= len(prompt)
	before := markdown.StripControlChars(whitespaceReplacer.Replace(t.currentInput.before))
	after := markdown.StripControlChars(whitespaceReplacer.Replace(t.currentInput.after))
	before = truncateLeft(before, width-min(displayWidth.String(after), width/4))
	after = displayWidth.TruncateString(after, width-displayWidth.String(before), "")
	return fmt.Sprintf("%s%s%s\r\x1b[%dC", t.applyStyle(styleBold, prompt), before, after, len(prompt)+displayWidth.String(before))
}

// copyKeys copies complete keys, and appends probeKey whenever no more input is buffered.
func copyKeys(dst io.Writer, src *bufio.Reader) error {
	for {
		key, err := readKey(src)
		if err != nil {
			return err
		}
		if src.Buffered() == 0 {
			key += string(probeKey)
		}
		// The line editor blocks on invalid UTF-8.
		if _, err := io.WriteString(dst, strings.ReplaceAll(key, string(utf8.RuneError), "")); err != nil {
			return err
		}
	}
}

// readKey reads one character, escape sequence or complete paste.
func readKey(src *bufio.Reader) (string, error) {
	r, _, err := src.ReadRune()
	if r != '\x1b' {
		return string(r), err
	}
	if r, _, err = src.ReadRune(); r != '[' && r != 'O' {
		return string(r), err // a lone Escape is ignored
	}
	key := []byte("\x1b[")
	for {
		c, err := src.ReadByte()
		if key = append(key, c); err != nil {
			return "", err
		}
		if c >= '@' {
			break
		}
	}
	if string(key) == pasteStart {
		return readPaste(src)
	}
	return string(key), nil
}

func readPaste(src *bufio.Reader) (string, error) {
	var paste strings.Builder
	for !strings.HasSuffix(paste.String(), pasteEnd) {
		chunk, err := src.ReadString('~')
		if err != nil {
			return "", err
		}
		paste.WriteString(chunk)
	}
	text := markdown.StripControlChars(strings.TrimSuffix(paste.String(), pasteEnd))
	return pasteStart + strings.ReplaceAll(text, "\n", pastedNewline) + pasteEnd, nil
}
