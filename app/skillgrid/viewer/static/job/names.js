// What each type of job is called.

const TYPES = {
  assess: "Assessment",
  trim: "Trim",
  collisions: "Collisions",
  optimize: "Search for a description",
  improve: "Suggested edits",
  generate: "Generated cases",
  confirm: "Re-sampling",
  judge_check: "Check of a judge",
  doctor: "Checkup of models",
};

export const typeName = (job) => TYPES[job.type];
export const typeChoices = Object.entries(TYPES);
