package providerurl

import (
	"errors"
	"fmt"
	"regexp"
)

// AWS is the scheme of a cloud URL, which says where a cluster's load balancers and VPC are.
const AWS = "aws"

func cloudForm() form {
	return form{AWS, "aws://?profile=&role=&externalID=&region=", "", []string{"profile", "role", "externalID", "region"}}
}

// ParseCloud checks a cloud URL. Like Parse, it never repeats an option's value in an error.
func ParseCloud(text string) (URL, error) {
	scheme, place, query := split(text)
	if scheme != AWS {
		return URL{}, fmt.Errorf("a cloud URL has the form %s", cloudForm().usage)
	}
	parsed, err := cloudForm().parse(place, query)
	if region := parsed.Options["region"]; region != "" {
		err = CheckRegion(region)
	}
	if err != nil {
		return URL{}, fmt.Errorf("cloud URL: %w; the form is %s", err, cloudForm().usage)
	}
	return parsed, nil
}

var regionName = regexp.MustCompile(`^[a-z]+(?:-[a-z]+)+-\d+$`)

// CheckRegion is strict because a region becomes part of the host name to which requests go.
func CheckRegion(region string) error {
	if !regionName.MatchString(region) {
		return errors.New("the region is not a name such as eu-west-1")
	}
	return nil
}

// Login is the credentials that a route53 or cloud URL leads to. The zero Login is the standard ones.
type Login struct{ Profile, Role, ExternalID string }

// Login returns the URL's options of those names.
func (u URL) Login() Login {
	return Login{Profile: u.Options["profile"], Role: u.Options["role"], ExternalID: u.Options["externalID"]}
}
