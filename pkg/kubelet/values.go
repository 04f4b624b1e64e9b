package kubelet

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// decode returns what the kubelet makes of a flag's values, in the form of a KubeletConfiguration.
func decode(k kind, values []string) (any, error) {
	switch k {
	case boolean:
		return lastOf(values, parseBool)
	case integer:
		return lastOf(values, parseInt)
	case duration:
		return lastOf(values, parseDuration)
	case taints:
		return lastOf(values, parseTaints)
	case list:
		return parseList(values)
	case pairs:
		return parseMap(values, "=", verbatim)
	case labels:
		// The kubelet parses any text as labels, and no KubeletConfiguration has them.
		return values, nil
	case thresholds:
		return parseMap(values, "<", verbatim)
	case gates:
		return parseMap(values, "=", parseBool)
	case headers:
		return parseHeaders(values)
	case reservations:
		return parseReservations(values)
	case modules:
		return parseModules(values)
	}
	return lastOf(values, verbatim)
}

// lastOf parses every value, since the kubelet refuses a bad one even if another follows.
func lastOf[T any](values []string, parse func(string) (T, error)) (last T, err error) {
	for _, value := range values {
		last, err = parse(value)
		if err != nil {
			break
		}
	}
	return last, err
}

func expected(what, found string) error {
	return fmt.Errorf("expected %s, found %.100q", what, found)
}

func verbatim(value string) (string, error) { return value, nil }

func parseBool(value string) (bool, error) {
	b, err := strconv.ParseBool(value)
	if err != nil {
		return false, expected("true or false", value)
	}
	return b, nil
}

func parseInt(value string) (int64, error) {
	n, err := strconv.ParseInt(value, 0, 64)
	if err != nil {
		return 0, expected("a whole number", value)
	}
	return n, nil
}

func parseDuration(value string) (string, error) {
	if _, err := time.ParseDuration(value); err != nil {
		return "", expected("a duration such as 5m", value)
	}
	return value, nil
}

// parseList reads each value as a line of CSV, as pflag does.
func parseList(values []string) ([]string, error) {
	items := []string{}
	for _, value := range values {
		if value == "" {
			continue
		}
		record, err := csv.NewReader(strings.NewReader(value)).Read()
		if err != nil {
			return nil, expected("a list with commas", value)
		}
		items = append(items, record...)
	}
	return items, nil
}

// eachPair visits the items of lists such as a=1,b=2.
func eachPair(values []string, separator string, visit func(key, value string) error) error {
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if item == "" {
			continue
		}
		key, value, ok := strings.Cut(item, separator)
		if !ok {
			return expected("NAME"+separator+"VALUE", item)
		}
		if err := visit(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("%.100s: %w", key, err)
		}
	}
	return nil
}

func parseMap[T any](values []string, separator string, parse func(string) (T, error)) (map[string]T, error) {
	result := map[string]T{}
	return result, eachPair(values, separator, func(key, value string) (err error) {
		result[key], err = parse(value)
		return err
	})
}

func parseHeaders(values []string) (map[string][]string, error) {
	result := map[string][]string{}
	return result, eachPair(values, ":", func(key, value string) error {
		result[key] = append(result[key], value)
		return nil
	})
}

func parseModules(values []string) ([]map[string]any, error) {
	result := []map[string]any{}
	err := eachPair(values, "=", func(pattern, value string) error {
		level, err := parseInt(value)
		result = append(result, map[string]any{"filePattern": pattern, "verbosity": level})
		return err
	})
	return result, err
}

func parseTaints(value string) ([]map[string]string, error) {
	result := []map[string]string{}
	if value == "" {
		return result, nil
	}
	for item := range strings.SplitSeq(value, ",") {
		pair, effect, ok := strings.Cut(item, ":")
		if !ok {
			return nil, expected("KEY=VALUE:EFFECT", item)
		}
		key, value, _ := strings.Cut(pair, "=")
		result = append(result, map[string]string{"key": key, "value": value, "effect": effect})
	}
	return result, nil
}

func parseReservations(values []string) ([]map[string]any, error) {
	result := []map[string]any{}
	for item := range strings.FieldsFuncSeq(strings.Join(values, ";"), func(r rune) bool { return r == ';' }) {
		node, amounts, _ := strings.Cut(item, ":")
		number, err := strconv.Atoi(node)
		if err != nil || amounts == "" {
			return nil, expected("NODE:TYPE=AMOUNT", item)
		}
		limits, err := parseMap([]string{amounts}, "=", verbatim)
		if err != nil {
			return nil, err
		}
		result = append(result, map[string]any{"numaNode": number, "limits": limits})
	}
	return result, nil
}
