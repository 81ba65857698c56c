<annotation><filename>a.png</filename><size><width>32</width><height>24</height></size>
<object><name>cat</name><difficult>0</difficult><bndbox><xmin>1</xmin><ymin>2.5</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>
