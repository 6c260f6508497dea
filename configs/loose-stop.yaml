# Six hidden units, stopped as soon as the error is as small as the noise, follow the true curve.
#   nncli train configs/loose-stop.yaml
rule: lm
hidden: 6
stop: {loss: 0.00125} # ½ × 0.05²
dataset: sine
expect:
  stop_reason: target-reached
  test.rmse: "< 0.05"
