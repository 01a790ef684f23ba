// Running the head, and holding it against its bases.
#pragma once
#include "driver/bases/bases.h"

namespace kg {

// Checks the head and pairs its times with `bases`, which `against` names. The run then has all
// that a diff with `baseline` needs: the bases' own records where that has no line, and whatever
// the pairing could not judge.
Run run_against(const Plan& head, const std::vector<Base>& bases, const std::string& against,
                const Run& baseline);

}  // namespace kg
