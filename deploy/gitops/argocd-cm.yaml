# Adds to Argo CD's own ConfigMap: kubectl patch configmap argocd-cm -n argocd --patch-file argocd-cm.yaml
data:
  resource.customizations.health.kube-remit.io_PermissionRequest: &health |
    local status = obj.status or {}
    if status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(status.conditions or {}) do
        if condition.type == "Ready" then
          if condition.status == "True" then
            return { status = "Healthy", message = condition.message }
          elseif condition.reason == "Blocked" or condition.reason == "Invalid" or condition.reason == "Expired" then
            return { status = "Degraded", message = condition.message }
          end
          return { status = "Progressing", message = condition.message }
        end
      end
    end
    return { status = "Progressing", message = "Waiting for Remit" }
  resource.customizations.health.kube-remit.io_PermissionApproval: *health
  resource.customizations.health.kube-remit.io_Organization: *health
  resource.customizations.health.kube-remit.io_Project: *health
