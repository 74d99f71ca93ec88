package bottest

import (
	"regexp"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot/relay"
	"roundtable/internal/testutil/chat"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// NewPerson returns the fake platform's user called name.
func NewPerson(name string) rt.Person { return rt.Person{Platform: PlatformName, ID: name, Name: name} }

// SendCommand implements chat.Client.
func (p *Platform) SendCommand(user string, location chat.Location, line string) bool {
	return p.sendInput(user, location, command.Input{Text: line, Mentioned: findMentions(line)})
}

// SendComment implements chat.Client.
func (p *Platform) SendComment(user string, location chat.Location, text string) bool {
	return p.sendInput(user, location, command.Input{ThreadReply: text, Mentioned: findMentions(text)})
}

// ClickButton implements chat.Client. The button may have been removed by an edit since message was read.
func (p *Platform) ClickButton(user string, message chat.Message, label string) bool {
	p.t.Helper()
	require.Contains(p.t, message.Buttons, label, "buttons of %q", message.Text)
	return p.sendInput(user, message.Location, command.Input{Action: p.getMessage(message.ID).actions[label]})
}

// SubmitForm implements chat.Client.
func (p *Platform) SubmitForm(user string, message chat.Message, values ...string) bool {
	p.t.Helper()
	form := p.getMessage(message.ID).form
	require.Len(p.t, values, len(form.Fields), "values for the fields %v", form.Fields)
	in := command.Input{Action: form.Action, Mentioned: findMentions(values...)}
	for i, field := range form.Fields {
		in.Values = append(in.Values, command.ArgValue{Name: field.Name, Text: values[i]})
	}
	return p.sendInput(user, message.Location, in)
}

func (p *Platform) getMessage(id string) storedMessage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored[id]
}

var mentionPattern = regexp.MustCompile(`@\w+`)

func findMentions(texts ...string) (people []rt.Person) {
	for _, text := range texts {
		for _, mention := range mentionPattern.FindAllString(text, -1) {
			people = append(people, NewPerson(mention[1:]))
		}
	}
	return people
}

func (p *Platform) sendInput(user string, location chat.Location, in command.Input) bool {
	in.Key, in.Actor = p.generateID(), NewPerson(user)
	in.Location = rt.Location{Platform: PlatformName, Channel: location.Channel, Thread: location.Thread}
	response, err := p.handleInput(in)
	p.showResponse(user, location, response)
	return assert.NoError(p.t, err)
}

func (p *Platform) showResponse(user string, location chat.Location, response moderator.Response) {
	p.mu.Lock()
	defer p.mu.Unlock()
	visible := chat.Message{ID: p.generateID(), Location: location, Recipient: user}
	if c := response.Card; c != nil {
		m := relay.Message{Text: c.Body, Note: c.Footer, Buttons: c.Buttons}
		p.storeMessage(visible, m, nil)
	} else if form := response.Form; form != nil {
		visible.FormTitle = form.Title
		p.storeMessage(visible, relay.Message{Note: form.Description}, form)
	}
}
