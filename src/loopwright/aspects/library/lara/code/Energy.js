// Makes the woven program print how much energy the machine used meanwhile, or why that is unavailable.

laraImport("lara.code.Meter");

var Energy = class Energy extends Meter {
  constructor(file) {
    super("lw_energy.h", "lw_joules", file);
  }

  getPrintUnit() {
    return "uJ";
  }

  measure($from, prefix, $to) {
    return this.span($from, prefix, $to, 1e6, this.getPrintUnit());
  }
};
