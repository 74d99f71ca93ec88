package script

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"roundtable/adapters/tomlpos"
	"roundtable/rt"
)

// Parse parses source, a TOML script of [[replies]] tables. Each table has either text or fail, and optionally delay, files and
// the matchers participant, purpose, round, item and version. name is used in error messages.
func Parse(name string, source []byte) (*Engine, error) {
	var file struct {
		Replies []reply `toml:"replies"`
	}
	if err := toml.NewDecoder(bytes.NewReader(source)).DisallowUnknownFields().Decode(&file); err != nil {
		return nil, annotateDecodeError(name, err)
	}
	if len(file.Replies) == 0 {
		return nil, fmt.Errorf("%s:1: replies: the script has no [[replies]] table", name)
	}
	for i := range file.Replies {
		if key, problem := file.Replies[i].validate(); problem != "" {
			line := tomlpos.ParsePositions(source).FindKey("replies").FindElement(i).FindKey(key).Line
			return nil, fmt.Errorf("%s:%d: replies.%s: %s", name, line, key, problem)
		}
	}
	return &Engine{name: name, replies: file.Replies}, nil
}

// annotateDecodeError prefixes err with the file name, line and key.
func annotateDecodeError(name string, err error) error {
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, _ := decodeErr.Position()
	problem := strings.TrimPrefix(decodeErr.Error(), "toml: ")
	if key := decodeErr.Key(); len(key) > 0 {
		problem = strings.Join(key, ".") + ": " + problem
	}
	return fmt.Errorf("%s:%d: %s", name, line, problem)
}

// validate sets parsedDelay and checks the constraints that the decoder cannot. It returns the invalid key and its problem.
func (r *reply) validate() (key, problem string) {
	var err error
	r.parsedDelay, err = time.ParseDuration(cmp.Or(r.Delay, "0"))
	switch {
	case err != nil || r.parsedDelay < 0:
		return "delay", fmt.Sprintf(`%q is not a duration such as "1.5s"`, r.Delay)
	case r.Purpose != nil && !slices.Contains(validPurposes, *r.Purpose):
		return "purpose", fmt.Sprintf("%q is not one of %q", *r.Purpose, validPurposes)
	case (r.Text == nil) == (r.Fail == ""):
		return "text", "a reply needs either text or fail"
	}
	for name := range r.Files {
		if !fs.ValidPath(name) || name == "." {
			return "files", fmt.Sprintf(`%q is not a path inside the project, such as "db/orders.go"`, name)
		}
	}
	return "", ""
}

var validPurposes = []rt.TurnPurpose{rt.PurposeSpeak, rt.PurposeAnswer, rt.PurposeCheck, rt.PurposeVote, rt.PurposeSummarize, rt.PurposeImplement}
