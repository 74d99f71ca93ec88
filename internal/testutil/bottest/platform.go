package bottest

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// PlatformName is the fake platform's name in locations and people.
const PlatformName rt.Platform = "test"

// PartSeparator is the delimiter at which SplitCard splits Card.Body into messages.
const PartSeparator = "NEXTPART"

// ErrResponseLost is returned by a fault function to store a post but report an unknown outcome to the relay.
var ErrResponseLost = errors.New("the response was lost")

// Platform is an in-memory chat platform. It is a relay.Platform for the bot and a chat.Client for the test. The ID of a user or
// channel is its name.
type Platform struct {
	chat.MessageLog
	// IsExternallyShared applies to every channel.
	IsExternallyShared atomic.Bool

	t           *testing.T
	handleInput func(command.Input) (moderator.Response, error)
	lastID      atomic.Int64

	mu         sync.Mutex
	stored     map[string]storedMessage
	idsByKey   map[string]rt.MessageID
	fault      func(relay.Op, relay.Message) error
	rateLimits []relay.RateLimit
}

// storedMessage is a visible message with the data that a click or a submission sends back.
type storedMessage struct {
	chat.Message
	// actions maps the label of every button that the message has had to its action.
	actions map[string]string
	form    *card.Form
}

func newPlatform(t *testing.T, handleInput func(command.Input) (moderator.Response, error)) *Platform {
	return &Platform{t: t, handleInput: handleInput, stored: map[string]storedMessage{}, idsByKey: map[string]rt.MessageID{}}
}

// SetFault makes each post, edit and search fail with the error that fault returns for it. Calls of fault are serialized.
func (p *Platform) SetFault(fault func(relay.Op, relay.Message) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// SetPostRateLimits sets the limits that the platform declares for posts. It does not enforce them.
func (p *Platform) SetPostRateLimits(limits ...relay.RateLimit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rateLimits = limits
}

// getFault requires p.mu.
func (p *Platform) getFault(op relay.Op, m relay.Message) error {
	if p.fault == nil {
		return nil
	}
	return p.fault(op, m)
}

func (p *Platform) generateID() string { return strconv.FormatInt(p.lastID.Add(1), 10) }

var markdownEscapePattern = regexp.MustCompile(`\\([[:punct:]])`)

// storeMessage displays the content of m in visible. It requires p.mu.
func (p *Platform) storeMessage(visible chat.Message, m relay.Message, form *card.Form) {
	visible.Text, visible.Buttons = strings.TrimSpace(markdownEscapePattern.ReplaceAllString(m.Text, "$1")+"\n"+m.Note), nil
	actions := map[string]string{}
	maps.Copy(actions, p.stored[visible.ID].actions)
	_, menu := card.PartitionButtons(m.Buttons)
	visible.MenuSize = len(menu)
	for _, button := range m.Buttons {
		actions[button.Label] = button.Action
		visible.Buttons = append(visible.Buttons, button.Label)
	}
	for _, person := range m.Mentions {
		visible.Mentions = append(visible.Mentions, person.Name)
	}
	if m.File != nil {
		visible.FileContent = m.File.Content
	}
	p.stored[visible.ID] = storedMessage{visible, actions, form}
	p.PutMessage(visible)
}

// SplitCard implements relay.Platform.
func (*Platform) SplitCard(c card.Card) []string { return strings.Split(c.Body, PartSeparator) }

// GetRateLimits implements relay.Platform.
func (p *Platform) GetRateLimits(_ rt.Location, op relay.Op) []relay.RateLimit {
	p.mu.Lock()
	defer p.mu.Unlock()
	if op != relay.OpPost {
		return nil
	}
	return p.rateLimits
}

// PostMessage implements relay.Platform. It does not deduplicate by m.Key.
func (p *Platform) PostMessage(_ context.Context, location rt.Location, m relay.Message) (rt.MessageID, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.getFault(relay.OpPost, m)
	if err != nil && !errors.Is(err, ErrResponseLost) {
		return "", err
	}
	id := p.generateID()
	p.idsByKey[m.Key] = rt.MessageID(id)
	p.storeMessage(chat.Message{ID: id, Location: chat.Location{Channel: location.Channel, Thread: location.Thread}, Author: m.Speaker}, m, nil)
	if err != nil {
		return "", err
	}
	return rt.MessageID(id), nil
}

// EditMessage implements relay.Platform.
func (p *Platform) EditMessage(_ context.Context, _ rt.Location, id rt.MessageID, m relay.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.getFault(relay.OpEdit, m); err != nil {
		return err
	}
	visible := p.stored[string(id)].Message
	visible.EditCount++
	p.storeMessage(visible, m, nil)
	return nil
}

// DeleteMessage implements relay.Platform.
func (p *Platform) DeleteMessage(_ context.Context, _ rt.Location, id rt.MessageID) error {
	p.MessageLog.DeleteMessage(string(id))
	return nil
}

// FindMessage implements relay.Platform.
func (p *Platform) FindMessage(_ context.Context, _ rt.Location, m relay.Message, _ relay.SearchWindow) (rt.MessageID, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.getFault(relay.OpFind, m); err != nil {
		return "", err
	}
	return p.idsByKey[m.Key], nil
}

// OpenThread implements relay.Platform.
func (*Platform) OpenThread(_ context.Context, _ rt.Location, opening rt.MessageID, _ string) (string, error) {
	return string(opening), nil
}

// SendPrivateMessage implements relay.Platform.
func (p *Platform) SendPrivateMessage(_ context.Context, to rt.Person, _ string, c card.Card) error {
	p.showResponse(to.Name, chat.Location{}, moderator.Response{Card: &c})
	return nil
}

// FormatLink implements relay.Platform.
func (*Platform) FormatLink(location rt.Location, id rt.MessageID) string {
	return "https://chat.example.com/" + location.Channel + "/" + location.Thread + "/" + string(id)
}
