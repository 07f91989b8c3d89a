"""Go templates with the functions of Sprig and Helm, evaluated as data. Each output value knows where it is written."""
