package namestatus

// Writer is who is to put the real record at a name.
type Writer struct {
	Kind WriterKind
	// Detail is what a PendingApply waits for, or the name of a Controller.
	Detail string
}

// WriterKind tells the writers apart by what a user can do when a record is overdue.
type WriterKind int

// The kinds of writer.
const (
	// Apply is dnsctl, which knows the target.
	Apply WriterKind = iota
	// PendingApply is dnsctl, once the load balancer exists.
	PendingApply
	// ApplyWithoutTarget is dnsctl, once the spec gives the API a target.
	ApplyWithoutTarget
	// ApplyOrController stands for either, in a cluster that is known by its name alone.
	ApplyOrController
	// Controller is dns-controller or external-dns in a kops cluster.
	Controller
	// NoController is nobody: the kops cluster runs neither of them.
	NoController
	// LoadBalancerTool is what manages the load balancer, such as Terraform.
	LoadBalancerTool
	// OtherTool is the owner of a name that the spec only lists.
	OtherTool
)

// advice says who creates, mends or replaces the record, and where to look if that is overdue.
func (w Writer) advice(verb string) string {
	switch w.Kind {
	case PendingApply:
		return "dnsctl apply " + verb + " it once the load balancer exists: " + w.Detail
	case ApplyWithoutTarget:
		return "dnsctl apply " + verb + " it once it has a target: set spec.api.target, or give --api-target"
	case ApplyOrController:
		return "dnsctl apply " + verb + " it if the spec gives a target or a load balancer; otherwise, in a kops cluster, " +
			controllerAdvice("dns-controller", verb)
	case Controller:
		return controllerAdvice(w.Detail, verb)
	case NoController:
		return "nothing in the cluster " + verb + " it, as externalDns.provider is none; give it a target and run dnsctl apply"
	case LoadBalancerTool:
		return "the tool that manages the load balancer, such as Terraform or an installer, " + verb + " it; look at its last run"
	case OtherTool:
		return "the tool that owns the name " + verb + " it; or give it a target in spec.records and run dnsctl apply"
	}
	return "dnsctl apply " + verb + " it; dnsctl plan shows how"
}

func controllerAdvice(controller, verb string) string {
	return controller + " " + verb + " it once the control plane is up; look at\n" +
		"  kubectl -n kube-system logs deployment/" + controller + "\n" +
		"or, while the API cannot be reached, on a control-plane node at\n" +
		"  journalctl -u kops-configuration -u kubelet, and /var/log/containers/" + controller + "-*"
}
