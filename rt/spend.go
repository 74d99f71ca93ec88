package rt

// SpendPeriodDays is the length of the long period of a Spend, in UTC days including today.
const SpendPeriodDays = 30

// Spend is the usage of the branches that one person started in one channel on one engine. Person, Channel and Engine are zero for
// usage that was stored without them.
type Spend struct {
	Person        Person
	Channel       Location
	Engine        string
	Today, Period Usage
}
