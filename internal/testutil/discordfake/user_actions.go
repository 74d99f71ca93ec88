package discordfake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/testutil/chat"
	"roundtable/moderator/command"
)

// performAction runs a user action and fails the test if Discord would not allow it. It may be called from any goroutine.
func (f *Fake) performAction(action func() error) (acknowledged bool) {
	f.t.Helper()
	switch err := getWithLock(f, action); {
	case err == nil:
		return true
	case errors.Is(err, errNoForm): // the bot responded with an error message
	case f.options.AllowUnacknowledged && (errors.Is(err, errNoBot) || errors.Is(err, errNoResponse)):
	default:
		f.t.Errorf("discordfake: %v", err)
	}
	return false
}

// SendCommand parses line and runs the equivalent slash command. If line has no command name, it is the topic of `start`.
func (f *Fake) SendCommand(user string, location chat.Location, line string) bool {
	f.t.Helper()
	return f.performAction(func() error { return f.sendCommandLine(user, location, line, nil) })
}

// SendCommandWithFile is SendCommand with file as the command's attachment option.
func (f *Fake) SendCommandWithFile(user string, location chat.Location, line string, file chat.File) bool {
	f.t.Helper()
	return f.performAction(func() error { return f.sendCommandLine(user, location, line, &file) })
}

func (f *Fake) sendCommandLine(user string, location chat.Location, line string, file *chat.File) error {
	spec, values, err := command.ParseLine(line)
	if err != nil {
		return fmt.Errorf("no slash command fits %q: %w", line, err)
	}
	if spec == nil {
		spec, values = command.Start, []command.ArgValue{{Name: "topic", Text: line}}
	}
	for n, v := range values {
		if slices.ContainsFunc(spec.Args, func(a command.Arg) bool { return a.Name == v.Name && a.Kind == command.ArgNumber }) {
			values[n].Text = numberExpander.Replace(v.Text)
		}
	}
	return f.invokeCommand(&interaction{kind: interactionCommand, file: file}, user, location, spec.Name, values, "")
}

// numberExpander converts values such as "500k" to the digits that Discord's integer options require.
var numberExpander = strings.NewReplacer("k", "000", "m", "000000", ",", "", "_", "")

// RunCommand runs the subcommand commandName with values as options. In DM and OtherGuildChannel it simulates a stale command
// registration.
func (f *Fake) RunCommand(user string, location chat.Location, commandName string, values ...command.ArgValue) {
	f.t.Helper()
	f.performAction(func() error {
		return f.invokeCommand(&interaction{kind: interactionCommand}, user, location, commandName, values, "")
	})
}

// Autocomplete returns the suggestions for the last element of values.
func (f *Fake) Autocomplete(user string, location chat.Location, applicationCommand string, values ...command.ArgValue) []command.Suggestion {
	f.t.Helper()
	var suggestions []command.Suggestion
	f.performAction(func() error {
		i := &interaction{kind: interactionAutocomplete}
		err := f.invokeCommand(i, user, location, applicationCommand, values, values[len(values)-1].Name)
		for _, c := range i.choices {
			suggestions = append(suggestions, command.Suggestion{Label: c.Name, Text: c.Value})
		}
		return err
	})
	return suggestions
}

func (f *Fake) invokeCommand(i *interaction, user string, location chat.Location, applicationCommand string, values []command.ArgValue, focusedOption string) (err error) {
	if !f.waitUntil(waitTimeout, f.isBotReady) {
		return errNoBot
	}
	i.user = f.ensureUser(user)
	if i.channel, err = f.resolveLocation(i.user, location); err != nil {
		return err
	}
	if i.data, err = f.buildCommandData(applicationCommand, values, focusedOption, i.file); err != nil {
		return err
	}
	return f.sendInteraction(i)
}

// InvokeShortcut invokes the command called name from the Apps menu of target.
func (f *Fake) InvokeShortcut(user string, target chat.Message, name string) bool {
	f.t.Helper()
	return f.performAction(func() error {
		m, err := f.getVisibleMessage(user, target.ID)
		if err != nil {
			return err
		}
		if !f.waitUntil(waitTimeout, f.isBotReady) {
			return errNoBot
		}
		if !slices.ContainsFunc(f.commands, func(c applicationCommand) bool { return c.Type == messageCommand && c.Name == name }) {
			return fmt.Errorf("the bot registered no message command %q", name)
		}
		return f.sendInteraction(&interaction{kind: interactionCommand, user: f.ensureUser(user), channel: m.channel, data: object{
			"type": messageCommand, "name": name, "target_id": m.id, "resolved": object{"messages": object{m.id: f.encodeMessage(m)}},
		}})
	})
}

// SendComment clicks the newest Comment button in the thread at location, and submits the form with text.
func (f *Fake) SendComment(user string, location chat.Location, text string) bool {
	f.t.Helper()
	return f.performAction(func() error {
		thread, err := f.resolveLocation(f.ensureUser(user), location)
		if err != nil {
			return err
		}
		var card *message
		found := f.waitUntil(waitTimeout, func() bool {
			for _, m := range append([]*message{f.messages[location.Thread]}, thread.history...) {
				if m != nil && m.recipient == "" && buildClickData(m.currentLayout(), "Comment") != nil {
					card = m
				}
			}
			return card != nil
		})
		if !found {
			return fmt.Errorf("no card in %v has a Comment button", location)
		}
		click, err := f.clickButton(user, card, buildClickData(card.currentLayout(), "Comment"))
		if err != nil || click.form == nil {
			return cmp.Or(err, errNoForm)
		}
		return f.submitForm(click.form, []string{text})
	})
}

// ClickButton clicks the button with label, using the components of the message version in target.
func (f *Fake) ClickButton(user string, target chat.Message, label string) bool {
	f.t.Helper()
	return f.performAction(func() error {
		m, err := f.getVisibleMessage(user, target.ID)
		if err != nil {
			return err
		}
		if target.EditCount >= len(m.layouts) || buildClickData(m.layouts[target.EditCount], label) == nil {
			return fmt.Errorf("no button %q among %q", label, target.Buttons)
		}
		_, err = f.clickButton(user, m, buildClickData(m.layouts[target.EditCount], label))
		return err
	})
}

// buildClickData returns the interaction data for the button or menu option with label, or nil if layout has none.
func buildClickData(layout []component, label string) object {
	for _, row := range layout {
		for _, c := range row.Components {
			if c.Type == button && c.Label == label {
				return object{"component_type": button, "custom_id": c.CustomID}
			}
			for _, option := range c.Options {
				if option.Label == label {
					return object{"component_type": selectMenu, "custom_id": c.CustomID, "values": []string{option.Value}}
				}
			}
		}
	}
	return nil
}

func (f *Fake) clickButton(user string, target *message, data object) (*interaction, error) {
	if target.channel.locked {
		return nil, fmt.Errorf("thread %s is locked", target.channel.id)
	}
	i := &interaction{kind: interactionComponent, user: f.ensureUser(user), channel: target.channel, message: target, data: data}
	return i, f.sendInteraction(i)
}

// SubmitForm submits form with values in field order. The form closes regardless of the bot's response.
func (f *Fake) SubmitForm(user string, form chat.Message, values ...string) bool {
	f.t.Helper()
	return f.performAction(func() error {
		openedForm := f.forms[form.ID]
		if openedForm == nil || openedForm.source.user.Name != user {
			return fmt.Errorf("%s has no open form %q", user, form.FormTitle)
		}
		return f.submitForm(openedForm, values)
	})
}

func (f *Fake) submitForm(openedForm *form, values []string) error {
	if len(values) != len(openedForm.inputs) {
		return fmt.Errorf("%d values for a form with %d fields", len(values), len(openedForm.inputs))
	}
	var rows []object
	for n, input := range openedForm.inputs {
		if !isLengthInRange(values[n], 1, cmp.Or(input.MaxLength, 4000)) {
			return fmt.Errorf("field %q is empty or too long", input.Label)
		}
		inputPayload := object{"type": textInput, "custom_id": input.CustomID, "value": values[n]}
		if f.faults.newComponents {
			rows = append(rows, object{"type": textDisplay}, object{"type": label, "component": inputPayload})
		} else {
			rows = append(rows, object{"type": actionRow, "components": []object{inputPayload}})
		}
	}
	delete(f.forms, openedForm.id)
	f.log.DeleteMessage(openedForm.id)
	from := openedForm.source
	return f.sendInteraction(&interaction{kind: interactionModalSubmit, user: from.user, channel: from.channel, message: from.message, data: object{"custom_id": openedForm.customID, "components": rows}})
}

// PostMessage posts text and files as user at location. The bot receives no event for it.
func (f *Fake) PostMessage(user string, location chat.Location, text string, files ...chat.File) (posted chat.Message) {
	f.t.Helper()
	f.performAction(func() error {
		c, err := f.resolveLocation(f.ensureUser(user), location)
		if err == nil {
			posted = f.postUserMessage(f.newID(), user, c, text, files...)
		}
		return err
	})
	return posted
}

// ForwardMessage posts a message at location with empty content and a snapshot of original.
func (f *Fake) ForwardMessage(user string, location chat.Location, original chat.Message) (posted chat.Message) {
	f.t.Helper()
	f.performAction(func() error {
		c, err := f.resolveLocation(f.ensureUser(user), location)
		if err == nil {
			posted = f.postUserMessage(f.newID(), user, c, "")
			f.messages[posted.ID].forward = f.messages[original.ID]
		}
		return err
	})
	return posted
}

func (f *Fake) postUserMessage(id, author string, target *channel, text string, files ...chat.File) chat.Message {
	m := &message{id: id, channel: target, author: f.ensureUser(author), content: f.encodeMentions(text, map[string]*user{})}
	for _, file := range files {
		m.files = append(m.files, f.uploadFile(file))
	}
	f.addMessage(m)
	f.log.PutMessage(f.renderMessage(m))
	return f.renderMessage(m)
}

// CreateForumPost creates a post in forum, which must not already exist as a text channel.
func (f *Fake) CreateForumPost(user, forum, text string) chat.Location {
	return getWithLock(f, func() chat.Location {
		post := f.newThread(f.newID(), f.ensureChannel(forum, forumChannel), publicThread, text)
		return f.postUserMessage(post.id, user, post, text).Location
	})
}

// CreateThread creates a public thread in channel.
func (f *Fake) CreateThread(channel string) chat.Location {
	return f.createEmptyThread(channel, publicThread)
}

// CreatePrivateThread creates a private thread in channel, with the bot as a member.
func (f *Fake) CreatePrivateThread(channel string) chat.Location {
	return f.createEmptyThread(channel, privateThread)
}

func (f *Fake) createEmptyThread(channel string, kind int) chat.Location {
	return getWithLock(f, func() chat.Location {
		return f.newThread(f.newID(), f.ensureChannel(channel, textChannel), kind, "a thread").location()
	})
}

// ThreadName returns the title of the thread at location.
func (f *Fake) ThreadName(location chat.Location) (name string) {
	f.t.Helper()
	f.updateThread(location, func(c *channel) { name = c.name })
	return name
}

// resolveLocation returns the channel at location. It unarchives an archived thread, as Discord's client does.
func (f *Fake) resolveLocation(u *user, location chat.Location) (*channel, error) {
	switch {
	case location.Channel == DM:
		return f.ensureDirectChannel(u), nil
	case location.Thread == "":
		return f.ensureChannel(location.Channel, textChannel), nil
	}
	c, err := f.waitForThread(location.Thread)
	if err != nil {
		return nil, err
	}
	if c.locked {
		return nil, fmt.Errorf("thread %s is locked", c.id)
	}
	c.archived = false
	return c, nil
}

// waitForThread returns the thread id, waiting if its starter message exists but the bot has not yet created the thread.
func (f *Fake) waitForThread(id string) (*channel, error) {
	f.waitUntil(waitTimeout, func() bool {
		m := f.messages[id]
		return m == nil || m.flags&flagHasThread != 0 || f.channels[id] != nil
	})
	if c := f.channels[id]; c != nil && c.parent != nil {
		return c, nil
	}
	return nil, fmt.Errorf("no thread %q", id)
}

func (f *Fake) getVisibleMessage(user, id string) (*message, error) {
	m := f.messages[id]
	if m == nil || m.recipient != "" && m.recipient != user {
		return nil, fmt.Errorf("%q cannot see a message %q", user, id)
	}
	return m, nil
}
